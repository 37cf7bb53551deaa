"""What is promised: the language, the machines, each kernel, the manifests and the reference models."""
