PAGE_MIDDLEWARE: list[str] = []
PAGE_CONTEXT: list[str] = []
