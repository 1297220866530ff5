"""The user's data as it is: `reading` turns bytes into cells, and `encoding` turns cells into features."""
