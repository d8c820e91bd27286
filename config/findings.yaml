# What `make findings` adds to atlas.yaml. With every rule for every model, the atlas takes hours on two cores.
studies:
  comparison:
    drop_behind: other-models
