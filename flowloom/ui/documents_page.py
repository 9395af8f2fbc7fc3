"""The Documents page: collections, the files in them, and a box to try a search."""

from typing import TYPE_CHECKING

import streamlit as st

from flowloom.studio import USER_ERRORS
from flowloom.ui.chat.files import size_text
from flowloom.ui.session import errors_as_toasts, errors_shown, studio, wait_for
from flowloom.ui.texts import counted, plain, show_text
from nodes_library.documents import sample
from nodes_library.tools.handbook import search_shop_handbook
from storage.documents import Listed

if TYPE_CHECKING:
    from flowloom.documents.collections import Collections

_MOST_LISTED = 30
_LOOK_SECONDS = 0.7
_CHOSEN = "collection"


def _library() -> "Collections":
    from flowloom.documents.collections import Collections

    return studio().part(Collections)


def documents_page() -> None:
    st.title("Documents", anchor=False)
    st.caption(
        "Collections of your files, for a Search documents step or an agent to answer from. "
        "They are read and searched on this computer, with no key."
    )
    names = studio().flows.collections()
    chosen = st.session_state.get(_CHOSEN)
    chosen = chosen if chosen in names else names[0]
    left, right = st.columns([1, 3.4], gap="medium")
    with left.container(key="collections", gap="xxsmall"):
        for name in names:
            st.button(
                plain(name),
                f"collection:{name}",
                on_click=st.session_state.update,
                args=[{_CHOSEN: name}],
                type="primary" if name == chosen else "secondary",
                icon=":material/folder:",
                width="stretch",
            )
        if st.button("New collection", type="tertiary", icon=":material/add:"):
            _new_collection()
    with right:
        _collection(chosen)


@st.dialog("New collection")
def _new_collection() -> None:
    with st.form("new-collection", border=False):
        name = st.text_input("Name", placeholder="Such as Contracts, or Product manuals")
        if st.form_submit_button("Make it", type="primary"):
            with errors_shown():
                st.session_state[_CHOSEN] = wait_for(_library().create(name))
                st.rerun()


def _collection(name: str) -> None:
    own = name != sample.NAME
    tools = _library().tools_of(name) if own else [search_shop_handbook.name]
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.container(gap=None):
            st.subheader(plain(name), anchor=False)
            for_agents = f", or give an agent the tool {tools[0]}" if tools else ""
            show_text(f"Choose it in a Search documents step{for_agents}.", "fl-quiet")
        if not tools and st.button("Make a tool for agents", size="small", icon=":material/build:"):
            wait_for(_library().add_tool(name))
            st.rerun()
        if own:
            with st.popover("Delete", icon=":material/delete:", size="small", key=f"delete:{name}"):
                st.caption("Its documents go with it, and flows that search it will fail.")
                st.button("Delete it for good", type="primary", on_click=_delete, args=[name])
    files, trial = st.columns(2, gap="medium")
    with files.container(gap="xsmall"):
        if own:
            _upload(name)
            _documents(name)
        else:
            st.markdown(":orange-badge[Sample data] A made-up handbook. Make a new collection for your own files.")
            for path in sorted(sample.FOLDER.glob("*.md")):
                with st.container(key=f"document-{path.stem}", horizontal=True, vertical_alignment="center"):
                    _heading(path.name, size_text(path.stat().st_size))
    with trial.container(gap="xsmall"):
        _trial(name)


def _delete(name: str) -> None:
    with errors_as_toasts():
        wait_for(_library().delete(name))


def _upload(name: str) -> None:
    """The box empties itself once its files are in the collection, by taking a new key."""
    turn = st.session_state.setdefault("uploads", 0)
    about = "Add PDF, Word, text, Markdown, CSV or xlsx files"
    uploads = st.file_uploader(about, accept_multiple_files=True, key=f"upload:{name}:{turn}")
    if uploads:
        refusals, bar = [], st.progress(0.0)
        for number, upload in enumerate(uploads):
            bar.progress(number / len(uploads), f"Opening {plain(upload.name)}…")
            try:
                wait_for(_library().add(name, upload.getvalue(), upload.name))
            except USER_ERRORS as error:
                refusals.append(str(error))
        st.session_state.update(uploads=turn + 1, refused=(name, refusals))
        st.rerun()
    where, refusals = st.session_state.get("refused", ("", []))
    for refusal in refusals if where == name else ():
        st.error(plain(refusal), icon=":material/error:")


def _documents(name: str) -> None:
    reading = bool(wait_for(_library().catch_up(name)))

    @st.fragment(run_every=_LOOK_SECONDS if reading else None)
    def listing() -> None:
        if reading and not wait_for(_library().catch_up(name)):
            st.rerun()
        listed = _library().store.listed(name)
        if not listed:
            show_text("There is nothing in it yet.", "fl-quiet")
        elif reading:
            _progress(listed)
        elif not all(each.models for each in listed) and (problem := _library().problem()):
            st.warning(plain(f"For now it is searched by keywords only. {problem}"), icon=":material/cloud_off:")
        if len(listed) > _MOST_LISTED:
            words = st.text_input("Find a file", key=f"find:{name}", icon=":material/search:").casefold()
            listed = [each for each in listed if words in each.name.casefold()]
        with st.container(gap=None):
            for each in listed[:_MOST_LISTED]:
                _document(name, each)
        if len(listed) > _MOST_LISTED:
            st.caption(f"And {len(listed) - _MOST_LISTED:,} more. Search to find them.")

    listing()


def _progress(listed: list[Listed]) -> None:
    doing = dict(_library().doing)
    done = sum(each.pages * (1 if each.models else doing.get(each.file, (0,))[0]) for each in listed)
    words = next((doing[each.file][1] for each in listed if each.file in doing), "Waiting to be read")
    st.progress(done / sum(each.pages for each in listed), f"{plain(words)} :gray[· keywords work already]")


def _document(collection: str, each: Listed) -> None:
    facts = [counted(each.pages, "page")] if each.pages > 1 else []
    facts += [size_text(each.size), "ready" if each.models else "keywords only so far"]
    facts += [f"{counted(each.scans, 'scanned page')} left out"] if each.scans else []
    with st.container(key=f"document-{each.file}", horizontal=True, wrap=False, vertical_alignment="center"):
        _heading(each.name, " · ".join(facts))
        with st.popover(":material/delete:", type="tertiary", help="Remove this file", key=f"remove:{each.file}"):
            if st.button("Remove it for good", f"remove-now:{each.file}", type="primary"):
                with errors_as_toasts():
                    wait_for(_library().remove(collection, each.name))
                st.rerun()


def _heading(name: str, facts: str) -> None:
    with st.container(gap=None):
        show_text(name)
        show_text(facts, "fl-quiet")


def _trial(name: str) -> None:
    question = st.text_input("Try a search", key=f"try:{name}", placeholder="Ask a question", icon=":material/search:")
    if not question.strip():
        return
    with errors_shown():
        with st.spinner("Searching… The first search in a language downloads a model."):
            hits, remark = wait_for(_library().find(name, question, 4))
        if remark:
            show_text(remark, "fl-quiet")
        if not hits:
            show_text("Nothing in these documents fits.", "fl-quiet")
        for number, hit in enumerate(hits):
            with st.container(border=True, gap="xxsmall", key=f"hit-{number}"):
                st.markdown(f":violet[:material/description:] **{plain(hit['source'])}**")
                show_text(hit["text"], "fl-passage")
