from keras_paf.cli import main

raise SystemExit(main())
