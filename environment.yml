# PyMC 6 is not on conda-forge, so conda provides Python and pip provides the rest.
name: ocwprune
channels:
  - conda-forge
dependencies:
  - python>=3.14
  - pip
  - pip:
      - .[all]
