"""The numerical kernels behind the models. They know nothing of transforms, settings or ids."""
