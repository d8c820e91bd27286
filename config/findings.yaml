# What `make findings` adds to atlas.yaml, which with every arm and both splits takes hours on two cores.
studies:
  comparison:
    drop_behind: other-models
catalog:
  ml-100k: { split: windows }
  movietweetings-100k-core-5: { split: windows }
  polis-vtaiwan: { split: windows }
  xwines-slim-core-5: { split: windows }
