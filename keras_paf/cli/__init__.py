"""`keras-paf`. Each command parses its arguments and calls the library, imported only then."""

import argparse
import os
import sys
from collections.abc import Sequence

from keras_paf.cli import draw, evaluate, export, predict, train
from keras_paf.cli.terminal import complain, handling_endings, interrupt, silence
from keras_paf.core.errors import InputError, TrainingDiverged
from keras_paf.version import __version__

FAILED, INTERRUPTED = 1, 130


def main(argv: Sequence[str] | None = None) -> int:
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    parser = argparse.ArgumentParser(
        prog="keras-paf", description="Multi-person pose estimation.", suggest_on_error=True
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (predict, draw, evaluate, train, export):
        module.register(commands)
    args = parser.parse_args(argv)
    try:
        with handling_endings(interrupt):
            return FAILED if args.run(args) else 0
    except BrokenPipeError:
        silence(sys.stdout)
        return FAILED
    except (InputError, TrainingDiverged, OSError) as error:
        complain(error)
        return FAILED
    except KeyboardInterrupt as ending:
        complain("interrupted")
        return getattr(ending, "exit_status", INTERRUPTED)
