"""A visitor of the app, through Django's test client."""

from urllib.parse import urlencode

from django.core.files.uploadedfile import SimpleUploadedFile

from tests.pages import extract_text


class Site:
    def __init__(self, client):
        self.client = client

    def get(self, address, headers=None, **params):
        path, _, query = address.partition("?")
        return self.client.get(f"{path}?{query}&{urlencode(params)}", headers=headers)

    def get_html(self, address, **params):
        response = self.get(address, **params)
        assert response.status_code == 200
        return response.text

    def get_text(self, address, selector="main", **params):
        return extract_text(self.get_html(address, **params), selector)

    def get_json(self, address, **params):
        response = self.get(address, format="json", **params)
        assert response.status_code == 200, response.text
        return response.json()

    def get_errors(self, address, **params):
        response = self.get(address, format="json", **params)
        assert response.status_code == 400, response.text
        return {name: " ".join(each) for name, each in response.json()["errors"].items()}

    def get_total(self, address="/", **params):
        return self.get_json(address, **params)["cost"]["total"]

    def post_run(self, *files, address="/runs/?format=json", headers=None, **fields):
        """A file is its bytes, or a name and its bytes."""
        named = [file if isinstance(file, tuple) else ("results", file) for file in files]
        uploads = [SimpleUploadedFile(*file) for file in named]
        return self.client.post(address, {"file": uploads, **fields}, headers=headers)

    def upload(self, *files, **fields):
        response = self.post_run(*files, **fields)
        assert response.status_code == 201, response.text
        return response.json()

    def create_run(self, passes, n=1, **fields):
        """The id of a run whose items, named q0, q1…, have these pass counts."""
        rows = "".join(f"q{item},{n},{c}\n" for item, c in enumerate(passes))
        return self.upload(f"id,n,c\n{rows}".encode(), **fields)["id"]
