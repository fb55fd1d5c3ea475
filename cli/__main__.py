"""`python -m plyzero.cli`, for when the `plyzero` script is not on the path."""

from .main import main

if __name__ == "__main__":
    main()
