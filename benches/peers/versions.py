"""Prints what the Python peers run on."""

import sklearn
from threadpoolctl import threadpool_info

# Importing scikit-learn has loaded both NumPy's BLAS and SciPy's.
kernels = {
    f"{library['internal_api']} {library['version']} ({library.get('architecture')} kernel)"
    for library in threadpool_info()
    if library["user_api"] == "blas"
}
print(f"scikit-learn {sklearn.__version__} on {', '.join(sorted(kernels)) or 'the system BLAS'}")
