"""The built-in splitters. They are named and not imported, so that --help is quick."""

SPLITTERS = {
    "windows": "ratinglab.data.splitters.windows:Windows",
    "random": "ratinglab.data.splitters.at_random:Random",
    "kfold": "ratinglab.data.splitters.at_random:KFold",
    "rolling": "ratinglab.data.splitters.by_time:Rolling",
    "latest": "ratinglab.data.splitters.by_time:Latest",
    "leave-one-out": "ratinglab.data.splitters.by_time:LeaveOneOut",
    "time": "ratinglab.data.splitters.by_time:Time",
    "users-items": "ratinglab.data.splitters.published:UsersItems",
    "given": "ratinglab.data.splitters.published:Given",
    "mahout": "ratinglab.data.splitters.published:Mahout",
}
