"""What lets every form survive a reload, a double click and an expired session.

A form needs only `{% csrf_token %}`, and its view nothing.
"""
