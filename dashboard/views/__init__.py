"""The pages, in a package for each subject.

Each has `urls`, `views` and, for all its forms and filters, `forms`. A table or another job that
would crowd `views` has a module beside it. The modules here serve every subject.
"""
