// Each part listens on the document, so it also serves whatever is swapped in later.
import "./script/requests.js";
import "./script/live.js";
import "./script/selection.js";
import "./script/panel.js";
import "./script/keys.js";
import "./script/times.js";
import "./script/buttons.js";
import "./script/drafts.js";
import "./script/looking.js";
