"""Says what to install before hnswlib's build fails for want of a compiler, pages later."""

import os
import shutil
import sys

from setuptools import setup

if not (os.environ.get("CXX") or any(map(shutil.which, ("c++", "g++", "clang++")))):
    sys.exit(
        "Mnemolog needs a C++ compiler to build hnswlib: run `xcode-select --install` on macOS, "
        "`sudo apt install g++ python3-dev` on Debian or Ubuntu, or `sudo dnf install gcc-c++ "
        "python3-devel` on Fedora. If you have hnswlib already, set CXX=none."
    )
setup()
