from oddwatch.cli.main import main

main()
