from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("calculator", "0003_convert_series")]
    operations = [migrations.RunSQL("DROP TABLE calculator_series_v1")]
