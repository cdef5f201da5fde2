"""API keys. Only their hashes are stored; a generated key has 256 random bits, so a fast hash is enough."""

import hashlib
import secrets

from sqlalchemy import bindparam, select
from sqlalchemy.orm import Session

from earmark.errors import InputError
from earmark.store import Store
from earmark.store.database import lock
from earmark.store.tables.base import now
from earmark.store.tables.keys import Key

FIRST_KEY_FILE = "admin.key"
_CONFIGURED_ID = "configured"
# Built once, since every request runs it.
_BY_DIGEST = select(Key).where(Key.sha256 == bindparam("digest"), Key.revoked_at.is_(None))


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def create_key(session: Session, role: str, name: str) -> tuple[Key, str]:
    """The new key's row and its secret."""
    secret = f"em_{secrets.token_urlsafe(32)}"
    key = Key(name=name, role=role, sha256=digest(secret))
    session.add(key)
    session.flush()
    return key, secret


def find_key(session: Session, secret: str) -> Key | None:
    return session.scalar(_BY_DIGEST, {"digest": digest(secret)})


def revoke_key(session: Session, key_id: str) -> None:
    key = session.get(Key, key_id)
    if key is None:
        raise InputError("No key has that id. `earmark keys list` shows the ids.")
    key.revoked_at = key.revoked_at or now()


def ensure_admin_key(store: Store, configured: str | None) -> str | None:
    """Accept the configured key, or else generate one if no admin key is left. Returns a generated secret."""
    with store.write() as session:
        lock(session, "first key")
        if configured:
            _accept_configured(session, configured)
            return None
        if session.scalar(select(Key.id).where(Key.role == "admin", Key.revoked_at.is_(None)).limit(1)):
            return None
        _, secret = create_key(session, "admin", "first key")
        path = store.data_dir / FIRST_KEY_FILE
        path.unlink(missing_ok=True)
        path.touch(mode=0o600, exist_ok=False)
        path.write_text(f"{secret}\n")
        return secret


def _accept_configured(session: Session, secret: str) -> None:
    """Changing the setting ends the key that it held before, and a revoked key stays revoked."""
    known = session.scalar(select(Key).where(Key.sha256 == digest(secret)))
    if known is None:
        key = Key(id=_CONFIGURED_ID, name="EARMARK_API_KEY", role="admin", sha256=digest(secret), revoked_at=None)
        session.merge(key)
    elif known.id != _CONFIGURED_ID and session.get(Key, _CONFIGURED_ID) is not None:
        revoke_key(session, _CONFIGURED_ID)
