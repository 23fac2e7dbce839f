"""Topic models: the contract, the registry and one module a model."""
