#!/bin/sh
# Sends a heartbeat from an agent program's hook. Usage: sh hook.sh working|exited < EVENT.json
[ -n "$STALEWORK_AGENT" ] || exit 0
event=$(cat)
set -- "$STALEWORK_AGENT" --automatic --state "$1"
# An event that cannot be read could be a /clear, which must not be reported as an exit.
about=$(printf %s "$event" | jq -er 'if .agent_id then "subagent" else .reason // "" end') || exit 0
case $about in
  clear | resume) exit 0 ;;            # the session ends, but the agent goes on
  subagent) set -- "$@" --keep-mail ;; # the mail is for the main agent
esac
# Outside a checkout, what was last reported stands.
if branch=$(git branch --show-current 2>/dev/null); then
  # Without the option, the agent's own git could fail on the index's lock.
  only_here=$(git --no-optional-locks status --porcelain; git log -1 --oneline HEAD --not --remotes)
  if [ -z "$only_here" ]; then work=--pushed; else work=--unpushed; fi
  set -- "$@" --branch "$branch" "$work"
fi

# A server that is away must not stop the agent.
mail=$(stalework heartbeat "$@") || exit 0
[ -z "$mail" ] || printf %s "$event" | jq --arg mail "$mail" \
  '{hookSpecificOutput: {hookEventName: .hook_event_name, additionalContext: $mail}}'
exit 0
