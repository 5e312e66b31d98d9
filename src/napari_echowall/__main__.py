"""``python -m napari_echowall`` is the `echowall` command."""

from .cli import main

if __name__ == "__main__":
    main()
