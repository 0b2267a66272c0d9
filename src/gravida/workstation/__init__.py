"""The web application, its store and the DICOM receiver."""
