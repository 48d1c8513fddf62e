"""`python -m stalework` is the `stalework` command."""

from stalework.cli.main import main

if __name__ == "__main__":
    main()
