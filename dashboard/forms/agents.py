from django import forms

from stalework.forms import LONGEST_NOTE


class ReplyForm(forms.Form):
    text = forms.CharField(
        label="Your message",
        max_length=LONGEST_NOTE,
        widget=forms.Textarea({"rows": 3, "id": "agent-reply"}),
        error_messages={"required": "Write a message first."},
    )
