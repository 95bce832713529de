# Only here to name the known issues beside it.
suites: {quick: [{}]}
