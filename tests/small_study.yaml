# A small study on the embedded ratings, for the checks on Slurm and in conda.
features: [2, 4, 6]
repeats: 2
catalog:
  ml-latest-small: { studies: [wcc, lists] }
studies:
  lists:
    grids:
      implicit: { model: implicit-als, transforms: [none, wcc], settings: { features: 4 } }
