"""Encrypts keys, each together with the address that it belongs to."""

import json
import os
from functools import cached_property
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken
from filelock import FileLock


class Vault:
    def __init__(self, key_file: Path) -> None:
        self.key_file = key_file

    @cached_property
    def master_key(self) -> bytes:
        with FileLock(self.key_file.with_suffix(".lock")):
            if not self.key_file.exists() or not self.key_file.stat().st_size:
                with open(os.open(self.key_file, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
                    file.write(Fernet.generate_key())
                    file.flush()
                    os.fsync(file.fileno())
            return self.key_file.read_bytes()

    def seal(self, key: str, base_url: str) -> str:
        return Fernet(self.master_key).encrypt(json.dumps([key, base_url]).encode()).decode()

    def open(self, sealed: str, base_url: str) -> str | None:
        """The key, unless it was sealed for another address or with another master key."""
        try:
            key, sealed_for = json.loads(Fernet(self.master_key).decrypt(sealed))
        except InvalidToken:
            return None
        return str(key) if sealed_for == base_url else None
