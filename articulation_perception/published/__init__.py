"""The networks, data sets and metrics of the OPDMulti and FormNet papers."""
