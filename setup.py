"""The top level of the repository is the package, so its folders install as edgetui.NAME."""

from setuptools import find_packages, setup

setup(
    # Naming this script keeps it out of the package.
    script_name="setup.py",
    package_dir={"edgetui": "."},
    packages=["edgetui", *(f"edgetui.{name}" for name in find_packages())],
)
