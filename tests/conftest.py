import os

# No test reads or writes the winners that the user has tuned.
os.environ["KMEANS_CL_TUNING_DIR"] = ""
