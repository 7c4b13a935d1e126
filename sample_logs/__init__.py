"""The reports that `edgetui --demo` opens."""
