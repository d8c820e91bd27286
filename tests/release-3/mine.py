def high(ratings):
    return ratings[ratings.rating > 2]
