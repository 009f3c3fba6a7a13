# Model-labelled objects; test_operators.py describes the format.
none:
  host aliases: {is: zelda.io ZCustomHost}
