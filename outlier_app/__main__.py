"""`python -m outlier_app` is the `outlier-app` command."""

from outlier_app.cli import main

main()
