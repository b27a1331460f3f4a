from kairos_cli.main import main

main()
