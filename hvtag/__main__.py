from hvtag.cli import main

main()
