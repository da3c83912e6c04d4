"""The bundled workflows, the Python API and the scikit-learn estimators."""
