"""The Compare page: two to nine detectors on one table."""
