"""``python -m zsl`` is the ``zsl`` command."""

from zsl.cli import main

if __name__ == "__main__":
    main()
