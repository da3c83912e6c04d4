"""Bundle export, verification of results, and the JSON Schema of workflows."""
