"""Encrypts keys, each together with the address that it belongs to."""

import json
import os
from base64 import urlsafe_b64encode
from functools import cached_property
from hashlib import sha256
from pathlib import Path
from secrets import token_urlsafe

from cryptography.fernet import Fernet, InvalidToken
from filelock import FileLock
from pydantic import SecretStr

from nodes_library.errors import FlowloomError


class Vault:
    def __init__(self, key_file: Path, given: SecretStr | None = None) -> None:
        """The master key is the `given` one, or else the file's, which is made on first use."""
        self.key_file, self._given = key_file, given

    @cached_property
    def secret(self) -> str:
        """The master key as text. What the file holds works as FLOWLOOM_SECRET_KEY too."""
        if self._given:
            return self._given.get_secret_value().strip()
        try:
            if not self.key_file.exists() or not self.key_file.stat().st_size:
                self._make_file()
            return self.key_file.read_text("utf-8-sig", "replace").strip()
        except OSError as error:
            raise FlowloomError(f"The master key {self.key_file} cannot be used: {error.strerror}.") from None

    def _make_file(self) -> None:
        with (
            FileLock(self.key_file.with_suffix(".lock")),
            open(os.open(self.key_file, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file,
        ):
            if not self.key_file.stat().st_size:
                file.write(token_urlsafe(32).encode())
                file.flush()
                os.fsync(file.fileno())

    @cached_property
    def master_key(self) -> bytes:
        return urlsafe_b64encode(sha256(self.secret.encode()).digest())

    def seal(self, key: str, base_url: str) -> str:
        return Fernet(self.master_key).encrypt(json.dumps([key, base_url]).encode()).decode()

    def open(self, sealed: str, base_url: str) -> str | None:
        """The key, unless it was sealed for another address or with another master key."""
        try:
            key, sealed_for = json.loads(Fernet(self.master_key).decrypt(sealed))
        except InvalidToken:
            return None
        return str(key) if sealed_for == base_url else None
