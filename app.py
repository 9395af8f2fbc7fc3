"""`streamlit run app.py` and `python app.py` both start Flowloom."""

import streamlit as st

from flowloom.ui.app import app_settings

if __name__ == "__main__":
    from flowloom.cli import main

    main()
else:
    app = st.App(**app_settings())
