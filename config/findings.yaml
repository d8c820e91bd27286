# What `make findings` adds to atlas.yaml. With implicit-als too, the atlas takes hours on two cores.
studies:
  comparison:
    models: [ease, item-knn]
