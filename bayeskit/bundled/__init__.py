"""The bundled models: their files, default priors and worked examples."""
