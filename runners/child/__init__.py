"""The code that runs inside a runtime's process. It imports nothing else of edgetui but the job."""
