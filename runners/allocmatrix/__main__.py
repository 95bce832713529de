from allocmatrix.cli import main

main()
