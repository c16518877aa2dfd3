"""Signs the EFI binary for Secure Boot."""

from dataclasses import dataclass
from pathlib import Path

from pmuvet.base.errors import UsageError
from pmuvet.base.tools import find_program
from pmuvet.image.programs import run_program


@dataclass(frozen=True)
class Signer:
    key: Path
    certificate: Path

    def sign(self, binary: Path, signed: Path) -> None:
        self._check_files()
        files = ["--key", str(self.key.absolute()), "--cert", str(self.certificate.absolute())]
        command = [find_program("sbsign", "sbsigntool"), *files, "--output", signed.name, str(binary)]
        try:
            run_program(signed.parent, command)
        except UsageError as error:
            if "does not match" in str(error) or "mismatch" in str(error):
                raise UsageError(f"{self.key} is not the key of {self.certificate}") from None
            raise

    def _check_files(self) -> None:
        key = self.key.read_bytes()
        if b"PRIVATE KEY-----" not in key:
            raise UsageError(f"{self.key} is not a private key in PEM form")
        # sbsign would wait for a pass phrase.
        if b"BEGIN ENCRYPTED" in key or b"4,ENCRYPTED" in key:
            raise UsageError(
                f"{self.key} is encrypted; make a plain copy with `openssl pkey -in KEY -out COPY`"
            )
        if b"CERTIFICATE-----" not in self.certificate.read_bytes():
            raise UsageError(f"{self.certificate} is not a certificate in PEM form")
