"""Goal and progress files: what they report, and the advice that is added to them."""
