"""Describes jobs for the engine."""


class JobWriter:
    """Writes a job in the text format of job.proto."""

    def __init__(self, radius):
        self.radius = radius

    def describe(self, path):
        fields = {"input_path": path, "blur_radius": self.radius}
        return "\n".join(f"{name}: {value!r}" for name, value in fields.items())


if __name__ == "__main__":
    print(JobWriter(radius=3).describe("photo.pgm"))
