"""Training runs that join the stages: with the CRF alone, or with an encoder."""
