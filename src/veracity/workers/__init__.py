"""The processes that `parallel.run_all` spreads jobs over: this machine's, or a Dask cluster's."""
