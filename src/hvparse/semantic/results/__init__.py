"""Running a trained model: from utterances to results, alignments and suspects."""
